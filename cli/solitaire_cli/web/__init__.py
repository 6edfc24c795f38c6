"""The server, the replay page, and the assets that both use."""
