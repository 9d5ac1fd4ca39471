import random

STICKERS = 50


def fill_album():
    album, packets = set(), 0
    while len(album) < STICKERS:
        album.update(random.sample(range(STICKERS), 5))
        packets += 1
    return {"packets": packets, "over_60": packets > 60}


print(sum(fill_album()["packets"] for _ in range(1000)) / 1000)
