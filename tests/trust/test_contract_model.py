import pytest
from contract_model import STRATEGIES, check


@pytest.mark.parametrize("seed", range(len(STRATEGIES)))
def test_a_random_contract_agrees_with_the_model(tmp_path, seed):
    check(seed, tmp_path)
