import random
import matplotlib.pyplot as plt

STAKE = 10
GOAL = 20
P = 18 / 38
GAMBLERS = 5

fig, ax = plt.subplots(figsize=(8, 4))
ruined = 0
lengths = []
for g in range(GAMBLERS):
    money = STAKE
    path = [money]
    while money not in (0, GOAL):
        money += 1 if random.uniform(0, 1) < P else -1
        path.append(money)
    if money == 0:
        ruined = ruined + 1
    lengths.append(len(path) - 1)
    ax.plot(path, label="gambler " + str(g + 1))

average = round(sum(lengths) / float(len(lengths)), 2)
print("Ruined: " + str(ruined) + " out of " + str(GAMBLERS))
ax.set_xlabel("bets")
ax.legend()
plt.title("Gambler's ruin, p = %.3f" % P)
plt.show()
