import numpy as np

GROUPS = np.random.default_rng(0).choice(list("abcdefghijklmnopqrst"), 200)
TIMES = np.array([50, 10, 40, 70, 30, 50, 20, 60, 45])


def test_groups_stay_whole(student):
    train, test = student.group_split(GROUPS, 0.25, 0)
    assert sorted([*train, *test]) == list(range(200)), (
        "Return row numbers, with every row on exactly one side."
    )
    assert not set(GROUPS[train]) & set(GROUPS[test]), (
        "A group is on both sides. Draw groups, then find their rows."
    )
    assert len(set(GROUPS[test])) == 5, "The share is of the different groups: see np.unique."
    assert len(set(GROUPS[student.group_split(GROUPS, 0.29, 0)[1]])) == 6, (
        "Round to the nearest whole number."
    )


def test_groups_are_drawn_by_the_seed(student):
    first, again, other = (set(GROUPS[student.group_split(GROUPS, 0.25, seed)[1]]) for seed in (0, 0, 1))
    assert first == again != other, "Shuffle the groups with a generator made from the seed."


def test_the_test_rows_are_the_latest(student):
    hint = "The rows are not in time order. Go by the times, not by the rows' positions."
    assert sorted(student.forward_split(TIMES, 1, 0)[1]) == [3], hint
    assert sorted(student.forward_split(TIMES, 2, 0)[1]) == [3, 7], hint
    assert sorted(student.forward_split(TIMES, 3, 0)[1]) == [0, 3, 5, 7], (
        "Rows with equal stamps stay together."
    )


def test_the_gap_is_left_out(student):
    train = student.forward_split(TIMES, 3, 10)[0]
    assert sorted(train) == [1, 4, 6], "The gap is in units of time, and training needs time < start - gap."
