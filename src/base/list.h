/* list.h - a circular list whose links live inside its items. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

struct list {
    struct list *next, *prev;
};

static inline void list_init(struct list *list)
{
    list->next = list;
    list->prev = list;
}

static inline bool list_is_empty(const struct list *list)
{
    return list->next == list;
}

static inline void list_append(struct list *list, struct list *item)
{
    item->next = list;
    item->prev = list->prev;
    list->prev->next = item;
    list->prev = item;
}

/* Leaves the item as an empty list, so removing it twice is harmless. */
static inline void list_remove(struct list *item)
{
    item->prev->next = item->next;
    item->next->prev = item->prev;
    list_init(item);
}

/* The list is not empty. */
static inline struct list *list_take_first(struct list *list)
{
    struct list *item = list->next;
    list->next = item->next;
    item->next->prev = list;
    list_init(item);
    return item;
}

/* For items that came from malloc() and begin with their link. */
static inline void list_free_items(struct list *list)
{
    for (struct list *item = list->next, *next = NULL; item != list; item = next) {
        next = item->next;
        free(item);
    }
    list_init(list);
}
