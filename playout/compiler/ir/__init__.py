"""The intermediate representation: typed operations on registers, in basic blocks.

The front end builds it, the passes rewrite it, and the back end turns it into LLVM's. It is plain
data that holds no object of the user's, so a worker can be sent it.
"""
