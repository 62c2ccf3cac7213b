// The products that several of the flow's rectangles share, with a thread for each link: the link
// times the next along mu, and the sum of the staples round those two.
KERNEL void gauge_rectangles(ARGUMENTS) {
    const Task task = OWN_TASK(DIRECTIONS);
    if (!task.is_inside) {
        return;
    }
    const Field all_doubles = FIELD(double_links), all_staples = FIELD(long_staples);
    const uint mu = task.share;
    const Link staples = staple_sum(&task.site, mu, 2);
    gauge_store(&all_staples, task.site.index, mu, &staples);

    int2 place = 0;
    Link path = take_step(&task.site, mu, mu ^ 1, &place, ALONG);
    extend(&path, &task.site, mu, mu ^ 1, &place, ALONG);
    gauge_store(&all_doubles, task.site.index, mu, &path);
}
