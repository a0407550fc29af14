"""What any model says of themes, in one form for every table, score and page."""
