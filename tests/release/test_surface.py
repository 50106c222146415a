from tests.release.surface import pinned, surface


def test_the_public_flags_api_columns_and_json_keys_are_those_promised(workspace):
    now, promised = surface(workspace), pinned()
    assert sorted(promised - now) == [], "Users rely on these. Put them back."
    assert sorted(now - promised) == [], "To promise these for good: python -m tests.release.surface"
