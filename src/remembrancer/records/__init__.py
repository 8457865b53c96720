"""The record types. Each stored one is a frozen dataclass whose fields are its table's columns."""
