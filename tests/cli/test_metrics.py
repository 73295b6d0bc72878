FILES = "penguins.csv loan.csv --target species --target 类别 --folds 2"


def test_the_first_metric_leads_the_table_and_decides_the_ranks(run):
    algorithms = "--algorithm cart --algorithm cart(stop=max_depth(0))"
    out = run(f"compare {FILES} {algorithms} --metric leaves --metric neg_log_loss").out
    assert out.split()[:4] == ["penguins.csv", "leaves", "neg_log_loss", "accuracy"]
    assert out.partition("by leaves")[2].split()[2:4] == ["cart(stop=max_depth(0))", "1.00"]


def test_a_misspelt_metric_is_refused(run):
    run(f"compare {FILES} --metric log_loss").refused("Did you mean", "neg_log_loss")
