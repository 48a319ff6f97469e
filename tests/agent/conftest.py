import pytest

from foreshock.quakes.agent_training import train_quake_agent


@pytest.fixture(scope="session")
def quake_agent():
    return train_quake_agent()
