"""Reference values, each with its origin.

`computed` and `simulated` values come from solvers and simulators that share no code with Playout.
A simulated value's tolerance is four of its own standard errors.
"""

from typing import NamedTuple


class Mean(NamedTuple):
    experiment: str
    parameters: str
    metric: str
    mean: float
    tolerance: float
    origin: str


NELLER_PRESSER = "Neller and Presser 2004, Optimal Play of the Dice Game Pig"
NELLER = "Neller 2010, Nifty Assignments: Pig"
# The model of Law and Kelton, Simulation Modeling and Analysis. Its hours are months.
LAW_KELTON = (
    "initial_stock=60 horizon=120 arrival_rate=10 demand=0.167+0.333+0.333+0.167 price=0 "
    "holding_cost=1 order_cost=32 unit_cost=3 bulk_unit_cost=3 lead_time=uniform:0.5:1 "
    "late_discount=0 review=1 shortage=backlog backlog_cost=5"
)

MEANS = [
    Mean("piglet", "bot=timid", "turns", 10, 1e-09, "computed"),
    Mean("piglet", "bot=brave", "turns", 32, 1e-09, "computed"),
    Mean("piglet", "bot=brave", "rolls", 62, 1e-09, "computed"),
    Mean("piglet", "bot=optimal", "turns", 10, 1e-09, "computed"),
    Mean("pig", "bot=timid", "turns", 15.5250000637, 1e-09, "computed"),
    Mean("pig", "bot=brave", "turns", 10.2987981239, 1e-09, "computed"),
    Mean("pig", "bot=brave", "rolls", 55.7927887435, 1e-09, "computed"),
    Mean("pig", "bot=hold:20", "turns", 6.7894188324, 1e-09, "computed"),
    Mean("pig", "bot=hold:20", "rolls", 22.7490644536, 1e-09, "computed"),
    Mean("pig", "bot=hold:25", "turns", 6.4367898636, 1e-09, "computed"),
    Mean("pig", "bot=optimal", "turns", 6.4325791034, 1e-09, "computed"),
    Mean("pig", "bot=hold:20 goal=100", "turns", 12.6367694905, 1e-09, "computed"),
    Mean("pig", "bot=optimal goal=100", "turns", 12.545232352, 1e-08, "computed"),
    Mean("pig-turns", "bot=hold:20", "points", 8.141795, 1e-06, "computed"),
    Mean("pig-turns", "bot=hold:20", "busts", 0.624541, 1e-06, "computed"),
    Mean("pig-turns", "bot=rolls:5", "points", 8.037551, 1e-06, "computed"),
    Mean("pig-turns", "bot=rolls:3 sides=2", "points", 0.75, 1e-09, "computed"),
    Mean(
        "pig-duel",
        "player=optimal opponent=optimal start=player",
        "win",
        0.5306,
        5e-05,
        NELLER_PRESSER,
    ),
    Mean(
        "pig-duel",
        "player=best-response opponent=hold:20 start=player",
        "win",
        0.5874,
        5e-05,
        NELLER_PRESSER,
    ),
    Mean(
        "pig-duel",
        "player=optimal opponent=hold:20 start=player",
        "win",
        0.571498,
        2e-06,
        "computed",
    ),
    Mean("pig-duel", "player=hold:20 opponent=hold:20 start=player", "win", 0.5347, 5e-05, NELLER),
    Mean(
        "pig-duel",
        "player=optimal opponent=keep-pace start=player",
        "win",
        0.535053,
        2e-06,
        "computed",
    ),
    Mean(
        "risk-roll", "attackers=1 defenders=1", "defender_losses", 0.4166666667, 1e-09, "computed"
    ),
    Mean(
        "risk-roll", "attackers=2 defenders=1", "defender_losses", 0.5787037037, 1e-09, "computed"
    ),
    Mean(
        "risk-roll", "attackers=3 defenders=1", "defender_losses", 0.6597222222, 1e-09, "computed"
    ),
    Mean(
        "risk-roll", "attackers=1 defenders=2", "defender_losses", 0.2546296296, 1e-09, "computed"
    ),
    Mean(
        "risk-roll", "attackers=2 defenders=2", "defender_losses", 0.7793209877, 1e-09, "computed"
    ),
    Mean(
        "risk-roll", "attackers=3 defenders=2", "defender_losses", 1.0790895062, 1e-09, "computed"
    ),
    Mean(
        "risk-roll",
        "attackers=3 defenders=2 high_bonus=1",
        "defender_losses",
        0.8868312757,
        1e-09,
        "computed",
    ),
    Mean("risk", "attackers=5 defenders=7", "conquered", 0.2974181175, 1e-09, "computed"),
    Mean("risk", "attackers=5 defenders=7", "attacker_losses", 4.118386, 1e-06, "computed"),
    Mean("risk", "attackers=5 defenders=7", "defender_losses", 4.153923, 1e-06, "computed"),
    Mean("risk", "attackers=10 defenders=10", "conquered", 0.5675928721, 1e-09, "computed"),
    Mean("risk", "attackers=100 defenders=100", "conquered", 0.8243628661, 1e-09, "computed"),
    Mean("risk", "attackers=150 defenders=100", "conquered", 0.9999341215, 1e-09, "computed"),
    Mean("risk", "attackers=10 defenders=3+2+1", "conquered", 0.8170507959, 1e-09, "computed"),
    Mean(
        "risk",
        "attackers=4 defenders=3+2+1 defender_sides=6+8+6",
        "conquered",
        0.0650734901,
        1e-09,
        "sipolac/risk, README",
    ),
    Mean("risk", "defender_dice=3", "conquered", 0.190247583, 1e-09, "computed"),
    Mean("risk", "stop_at=2", "conquered", 0.4785248066, 1e-09, "computed"),
    Mean("risk", "high_bonus=1", "conquered", 0.2667770129, 1e-09, "computed"),
    Mean("risk", "high_bonus=-1", "conquered", 0.8737109152, 1e-09, "computed"),
    Mean(
        "reversi", "player=random opponent=random start=player", "win", 0.4543, 0.0014, "simulated"
    ),
    Mean(
        "reversi", "player=random opponent=random start=player", "draw", 0.0415, 0.0006, "simulated"
    ),
    Mean("reversi", "player=book opponent=random", "win", 0.796, 0.004, "simulated"),
    Mean("reversi", "player=book opponent=random end=no-move", "win", 0.8928, 0.003, "simulated"),
    Mean("reversi", "player=book opponent=corner-side", "win", 0.6145, 0.0045, "simulated"),
    Mean(
        "reversi",
        "player=book opponent=corner-side end=no-move",
        "win",
        0.6465,
        0.0045,
        "simulated",
    ),
    Mean("reversi", "player=book opponent=worst", "win", 0.8352, 0.0035, "simulated"),
    Mean("reversi", "player=book opponent=worst end=no-move", "win", 0.9911, 0.001, "simulated"),
    Mean("reversi", "player=minimax:4 opponent=book", "win", 0.9191, 0.0035, "simulated"),
    Mean(
        "reversi", "player=minimax:4 opponent=book end=no-move", "win", 0.8588, 0.0045, "simulated"
    ),
    Mean("warehouse", "", "profit", -7028.77, 0.2, "computed"),
    Mean("warehouse", "", "stockout", 0.22649, 1e-05, "computed"),
    Mean("warehouse", "", "satisfied", 0.76228, 0.0002, "simulated"),
    Mean("warehouse", "reorder_point=0", "profit", -101.77, 0.01, "computed"),
    Mean("warehouse", "reorder_point=42 order_up_to=79", "profit", -3955.66, 0.2, "computed"),
    Mean(
        "warehouse",
        f"reorder_point=20 order_up_to=40 {LAW_KELTON}",
        "profit",
        -15015.4,
        5,
        "simulated",
    ),
    Mean(
        "warehouse",
        f"reorder_point=20 order_up_to=60 {LAW_KELTON}",
        "profit",
        -14272.3,
        4,
        "simulated",
    ),
]

# Osborne 2003, Markov Chains for the RISK Board Game Revisited: conquests in a thousand, for
# 1 to 10 attackers (down) against 1 to 10 defenders (across).
OSBORNE = [
    [417, 106, 27, 7, 2, 0, 0, 0, 0, 0],
    [754, 363, 206, 91, 49, 21, 11, 5, 3, 1],
    [916, 656, 470, 315, 206, 134, 84, 54, 33, 21],
    [972, 785, 642, 477, 359, 253, 181, 123, 86, 57],
    [990, 890, 769, 638, 506, 397, 297, 224, 162, 118],
    [997, 934, 857, 745, 638, 521, 423, 329, 258, 193],
    [999, 967, 910, 834, 736, 640, 536, 446, 357, 287],
    [1000, 980, 947, 888, 818, 730, 643, 547, 464, 380],
    [1000, 990, 967, 930, 873, 808, 726, 646, 558, 480],
    [1000, 994, 981, 954, 916, 861, 800, 724, 650, 568],
]

# Law and Kelton's monthly cost by (reorder point, order-up-to level), as quoted by
# wamuir/simpy-stockout. Each is one replication.
LAW_KELTON_COSTS = {
    (20, 40): 126.61,
    (20, 60): 122.74,
    (20, 80): 123.86,
    (20, 100): 125.32,
    (40, 60): 126.37,
    (40, 80): 125.46,
    (40, 100): 132.34,
    (60, 80): 150.02,
    (60, 100): 143.20,
}

# Aart Bik's counts for depths 1 to 11.
PERFT = [4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288, 24571284, 212258800]

# From the tests of fastchess, good to about 1%. Pairs are counted by points: 0, 1/2, 1, 3/2, 2.
ELO = [((34, 54, 63, 64, 75), 55.58, 27.65), ((332, 433, 498, 333, 334), -8.64, 10.33)]
LOG_LIKELIHOOD_RATIOS = [
    ((223, 9863, 21279, 10037, 246), 0.5, 2.5, -3.07),
    ((871, 26175, 55983, 26678, 821), 0, 2, -4.98),
]
