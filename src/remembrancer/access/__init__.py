"""Keys, sign-ins and connected apps. All their state is in the store, so any number of servers can share it."""
