"""Models whose factor of 2.0 stands in code that the user compiles with Numba."""

EDITED_CLASS = """
import playout
from numba.experimental import jitclass
@jitclass
class Account:
    balance: float
    def __init__(self): self.balance = 0.0
    def pay(self, x): self.balance += x * 2.0
def game(rng: playout.Rng) -> float:
    a = Account()
    a.pay(rng.random())
    return a.balance
"""
EDITED_DEFAULT = """
import playout
from numba import njit
@njit
def bold(x): return x * 2.0
def apply(x, rule=bold): return rule(x)
def game(rng: playout.Rng) -> float:
    return apply(rng.random())
"""
