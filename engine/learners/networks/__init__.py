"""The small networks, and the loop that trains them."""
