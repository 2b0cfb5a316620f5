"""What only `world.version: 1` builds. Exported maps depend on it, so no triangle may change."""
