"""Dawkins's biomorphs: breeding and drawing them."""
