from tests.nightly.conftest import ctx

__all__ = ["ctx"]
