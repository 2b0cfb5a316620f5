"""A sweep as the UDP packets of its maker. docs/packets.md describes them."""
