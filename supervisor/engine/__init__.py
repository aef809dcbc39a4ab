"""Joins the parts, carries out decisions and serves the socket."""
