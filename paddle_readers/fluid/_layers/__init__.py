"""The functions of `fluid.layers`. Arguments that only tuned a static graph, such as `name`, are ignored."""
