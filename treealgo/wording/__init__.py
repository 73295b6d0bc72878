"""How names, values, conditions and counts are put into words, wherever people read them.

Every phrase is one line of printable characters, whatever the user's text holds.
"""
