"""Where this machine keeps what does not belong in a store."""

import platformdirs

_NAME = "mematrix"


def cache_folder() -> str:
    """For what can be rebuilt, such as the index."""
    return platformdirs.user_cache_dir(_NAME, appauthor=False)


def state_folder() -> str:
    """For what holds only on this machine and can't be rebuilt, such as where its projects are."""
    return platformdirs.user_state_dir(_NAME, appauthor=False)


def data_folder() -> str:
    """For what was downloaded, such as the model."""
    return platformdirs.user_data_dir(_NAME, appauthor=False)
