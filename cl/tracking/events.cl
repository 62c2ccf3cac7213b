INLINE uint event_of_row(const Data *data, uint row) {
    return row / (2 * data->chamber.sectors * data->chamber.pad_rows);
}
