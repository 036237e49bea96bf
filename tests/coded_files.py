"""The simulated town as a census office's tools would export it."""

CODES = ["province", "district", "ea", "hh_no", "line_no"]
PERSON = ["first_name", "last_name", "sex", "age", "relationship"]


def coded(frame):
    """With no ids, but five codes that each start again inside the one before."""
    cluster = frame.cluster.astype(int)
    codes = {
        "province": cluster % 2 + 1,
        "district": cluster // 2 % 2 + 1,
        "ea": (cluster // 4 + 1).map("{:03}".format),
        "hh_no": frame.groupby("cluster").household_id.rank(method="dense").astype(int),
        "line_no": frame.groupby(["cluster", "household_id"]).cumcount() + 1,
    }
    return frame.assign(**codes)[[*CODES, *PERSON]].astype(str)


def two_tables(frame, key="interview__key", theirs=None, line="roster__id"):
    """A roster, and a table of its households."""
    whole = coded(frame)
    whole.insert(0, key, whole.groupby(CODES[:4]).ngroup().map("57-{:04}".format))
    people = whole[[key, "line_no", *PERSON]].rename(columns={"line_no": line})
    households = whole[[key, *CODES[:4]]].drop_duplicates()
    return people, households.rename(columns={key: theirs or key})
