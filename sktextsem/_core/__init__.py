"""What all estimators share. Nothing here is public."""
