// Work that is cut into parts.

#define PARTS(whole, part) (((whole) + (part) - 1) / (part))

// As `FOR_GROUP`, where `own` counts the thread's indices, for an array that it keeps of them.
#define FOR_OWN(own, index, count)                                                                 \
    for (GroupIndex own = 0, index = get_local_id(0); own < PARTS(count, MAX_THREADS);             \
         own++, index += MAX_THREADS)                                                              \
        if (index < (count))
