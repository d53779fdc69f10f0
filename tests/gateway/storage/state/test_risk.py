from gatewright.gateway.storage.state.risk import HALF_LIFE_SECONDS, RAISED_AT


def test_risk_fades_and_takes_its_label_with_it(open_store):
    now = [1e9]
    store = open_store(clock=lambda: now[0])

    def suspicious_after(seconds, points=0):
        now[0] += seconds
        if points:
            store.add_risk("s", points)
        return "suspicious" in store.view("s", "x").labels

    assert not suspicious_after(0, RAISED_AT * 0.6)
    assert not suspicious_after(HALF_LIFE_SECONDS, RAISED_AT * 0.6)
    assert suspicious_after(1, RAISED_AT * 0.2)
    assert suspicious_after(HALF_LIFE_SECONDS)
    assert not suspicious_after(HALF_LIFE_SECONDS / 4)
