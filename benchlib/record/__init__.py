"""Stages cases blind, calls tools, and saves what they answer. `recorder.record` is `bl.record`."""
