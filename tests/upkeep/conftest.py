from tests.importing.conftest import ctx, local

__all__ = ["ctx", "local"]
