// Removes the up links that are not returned, or the down links.
KERNEL void track_clean(ARGUMENTS) {
    OPEN_DATA(data);
    const uint hit = get_global_id(0), hits = data->counts.hits;
    if (hit >= hits) {
        return;
    }
    const uint link = is_up ? up_link(data, hit) : down_link(data, hit);
    if (link != NO_HIT &&
        (link >= hits || (is_up ? down_link(data, link) : up_link(data, link)) != hit)) {
        is_up ? set_up_link(data, hit, NO_HIT) : set_down_link(data, hit, NO_HIT);
    }
}
