import random
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Dict, List


class Rarity(Enum):
    COMMON = auto()
    RARE = auto()
    LEGENDARY = auto()


@dataclass(frozen=True)
class Banner:
    base_rate: float = 0.006
    soft_pity: int = 74
    hard_pity: int = 90


@dataclass
class Account:
    pity: int = 0
    guaranteed: bool = False
    owned: Dict[str, int] = field(default_factory=dict)
    log: List[str] = field(default_factory=list)

    def pull(self, banner: Banner) -> str:
        self.pity += 1
        rate = banner.base_rate + max(0, self.pity - banner.soft_pity + 1) * 0.06
        if self.pity >= banner.hard_pity:
            rate = 1.0
        rarity = random.choices(list(Rarity), weights=[max(0, 0.949 - rate), 0.051, rate])[0]
        if rarity is Rarity.LEGENDARY:
            self.pity = 0
            featured = self.guaranteed or random.random() < 0.5
            self.guaranteed = not featured
            item = "featured" if featured else "standard"
        else:
            item = "{}_{:02d}".format(rarity.name.lower(), random.randint(1, 12))
        self.owned[item] = self.owned.get(item, 0) + 1
        self.log.append(f"{item:<12} at {rate:.1%}")
        return item


def pulls_needed(copies: int = 1, banner: Banner = Banner()):
    account = Account()
    while account.owned.get("featured", 0) < copies:
        account.pull(banner)
    return {"pulls": len(account.log), "distinct": len(account.owned)}


if __name__ == "__main__":
    n = int(input("simulations: "))
    print(sum(pulls_needed()["pulls"] for _ in range(n)) / n)
