"""pgmpy's BIF reader, which here builds its grammar once. That takes it a second."""

from functools import cache

from pgmpy import readwrite


class BIFReader(readwrite.BIFReader):
    @staticmethod
    @cache
    def get_variable_grammar():
        return readwrite.BIFReader.get_variable_grammar(None)

    @staticmethod
    @cache
    def get_probability_grammar():
        return readwrite.BIFReader.get_probability_grammar(None)
