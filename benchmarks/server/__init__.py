"""The server's speed, memory, learning and durability, each against a real server process."""
