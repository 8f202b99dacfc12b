"""The web viewer: server-rendered pages over the published views."""
