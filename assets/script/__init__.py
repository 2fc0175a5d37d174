"""The parts of the standalone script, which `engine/report/preprocessing.py` joins into one file.

They import only each other and ordinary libraries, and share one namespace once joined. Each reader takes the
plain cases exactly as `engine/data` does, and refuses whatever that would have to guess or repair.
"""
