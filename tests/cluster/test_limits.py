def test_oversized_jobs_are_refused_with_their_size(run_capped):
    printed = run_capped(
        """
        import numpy as np
        import scipy.sparse as sp
        from sktextsem import ExemplarClustering, MahalanobisKMeans, TCREExplainer

        rng = np.random.default_rng(0)
        for model, X, y in [
            (ExemplarClustering(), rng.random((200_000, 2)), None),
            (MahalanobisKMeans(2), rng.random((10, 100_000)), None),
            (MahalanobisKMeans(50_000), rng.random((100_000, 2)), None),
            (TCREExplainer(), sp.eye(50_000), np.arange(50_000)),
            (TCREExplainer(), sp.eye(1_000, 500_000), np.arange(1_000)),
        ]:
            try:
                model.fit(X, y)
            except MemoryError as error:
                print(error)
        """,
        gigabytes=2,
        seconds=60,
    )
    expected = [
        "at most 5,000 rows; got 200,000",
        "at most 8,192 features; got 100,000",
        "50,000 clusters of 2 features needs about",
        "at most 2,000 distinct labels; got 50,000",
        "1,000 labels and 500,000 words needs about",
    ]
    for line, part in zip(printed.splitlines(), expected, strict=True):
        assert part in line
