"""The language server. It turns the protocol's messages into requests of `app.editing`."""
