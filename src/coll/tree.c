#include "coll/tree.h"

static struct branch branch_of(int first, int end, int root)
{
    return (struct branch){first <= root && root < end ? root : first, first, end};
}

void tree_find_family(int size, int member, int root, struct family *family)
{
    struct branch branch = branch_of(0, size, root);
    family->parent = -1;
    family->own = branch;
    family->child_count = 0;
    while (branch.end - branch.first > 1) {
        int middle = branch.first + tree_left_size(branch.end - branch.first);
        struct branch left = branch_of(branch.first, middle, root);
        struct branch right = branch_of(middle, branch.end, root);
        struct branch near = member < middle ? left : right;
        if (branch.speaker == member) {
            family->children[family->child_count++] = member < middle ? right : left;
        } else if (near.speaker == member) {
            family->parent = branch.speaker;
            family->own = near;
        }
        branch = near;
    }
}
