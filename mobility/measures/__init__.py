"""Figures that follow from stays and roles."""
