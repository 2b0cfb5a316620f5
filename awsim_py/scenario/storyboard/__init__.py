"""OpenSCENARIO's storyboard: the one engine that runs every scenario."""
