"""Stated limits on what an import reads."""

UPLOAD_BYTES = 2_000_000_000
# Of the files in a zip that would be read. Pictures and the like do not count.
UNPACKED_BYTES = 8_000_000_000
FILES_IN_A_ZIP = 200_000
ZIPS_IN_EACH_OTHER = 3
DOCUMENT_BYTES = 100_000_000
NOTE_FILE_BYTES = 8_000_000
NOTE_LIST_BYTES = 50_000_000
MYELIN_BYTES = 300_000_000
# One conversation, one line of an archive, or one page of another server's reply.
RECORD_CHARACTERS = 64_000_000
NESTING_LEVELS = 100
