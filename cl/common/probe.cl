// Counts the words of a local array of WORDS words that keep what another thread wrote.
kernel void probe_local_memory(global uint *intact) {
    local uint words[WORDS];
    for (uint i = get_local_id(0); i < WORDS; i += get_local_size(0)) {
        words[WORDS - 1 - i] = i;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint found = 0;
    for (uint i = get_local_id(0); i < WORDS; i += get_local_size(0)) {
        found += words[i] == WORDS - 1 - i;
    }
    atomic_add(intact, found);
}
