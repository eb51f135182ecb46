#include "launch/relay/split.h"

#include "base/numbers.h"

static int split_evenly(struct node_range whole, int64_t most_parts, struct node_range *parts)
{
    int count = (int)smaller(whole.count, larger(1, most_parts));
    for (int i = 0; i < count; i++) {
        int start = (int)((int64_t)whole.count * i / count);
        int end = (int)((int64_t)whole.count * (i + 1) / count);
        parts[i] = (struct node_range){whole.first + start, end - start};
    }
    return count;
}

int split_nodes(struct node_range whole, int own_node, int fan_out, struct node_range *parts)
{
    if (own_node < whole.first || own_node >= whole.first + whole.count)
        return split_evenly(whole, fan_out, parts);
    struct node_range before = {whole.first, own_node - whole.first};
    struct node_range after = {own_node + 1, whole.count - before.count - 1};
    int count = split_evenly(before, (int64_t)fan_out * before.count / larger(1, whole.count - 1), parts);
    parts[count] = (struct node_range){own_node, 1};
    return count + 1 + split_evenly(after, fan_out - count, parts + count + 1);
}
