import numpy as np

from unmt.embeddings.transport import balance


def test_frequency_is_shared_out_and_the_surplus_is_omitted():
    # Both sources like target 0 best, which has room for one of them. Source 2 is like nothing.
    pairs = np.array([[0, 0, 1, 1, 2], [0, 1, 0, 1, 1]])
    frequencies = [np.zeros(3), np.zeros(2)]
    joint = balance(pairs, np.array([6.0, 0, 5, 4.5, -4]), frequencies, [np.ones(3, bool), np.ones(2, bool)])
    assert joint.scores[0] > joint.scores[1]
    assert joint.scores[3] > joint.scores[2]
    assert joint.omissions[0][2] > joint.scores[4]
    assert joint.omissions[0][0] < joint.scores[0]
