"""A local web page: the chat beside the table. It needs the `app` extra."""
