"""One module for each format that `import` reads.

A JSON format has a `NAME`, `recognises(record)`, and `read(job, records)`, which adds entries to the job.
"""
