"""A lesion of the store takes recent memories and spares remote ones."""

from science.studies import results_of


def test_the_loss_is_graded_by_age():
    results = results_of("two-memories", 12)
    assert results.mean("recent", "intact") > 0.9
    assert results.mean("remote", "lesioned") > results.mean("recent", "lesioned") + 0.3
    newest, middling, oldest = (
        results.mean(age, "lesioned") for age in ("age_1_2", "age_5_8", "age_17_32")
    )
    assert newest < middling < oldest
