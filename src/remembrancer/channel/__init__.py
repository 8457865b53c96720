"""Lets a short-lived command hand its work to a running server of the same home, which has the model loaded.

Each server leaves a note in the home's `run` folder, which only the owner can read. The note holds its address and two
passwords, one for each side to prove itself with before anything else is sent. The address is a socket file in a
private folder or, on Windows, a port on the loopback interface.
"""
