#include "engine/multiplex/mailbox.h"

void sparse_mailbox_add(struct sparse_mailbox *mailbox, struct sparse_address *item)
{
    struct sparse_address **link = &mailbox->first[sparse_place_in_window(item->signature)];
    while (*link)
        link = &(*link)->next;
    item->next = NULL;
    *link = item;
}

void *sparse_mailbox_find(const struct sparse_mailbox *mailbox, uint64_t signature, int peer)
{
    struct sparse_address *item = mailbox->first[sparse_place_in_window(signature)];
    while (item && (item->peer != peer || item->signature != signature))
        item = item->next;
    return item;
}

void sparse_mailbox_remove(struct sparse_mailbox *mailbox, const struct sparse_address *item)
{
    struct sparse_address **link = &mailbox->first[sparse_place_in_window(item->signature)];
    while (*link != item)
        link = &(*link)->next;
    *link = item->next;
}

struct sparse_letter *sparse_letter_new(struct sparse_mailbox *mailbox, uint64_t signature,
                                        int peer, size_t bytes, bool last)
{
    struct sparse_letter *letter = malloc(sizeof *letter + bytes);
    if (letter) {
        *letter = (struct sparse_letter){{NULL, signature, peer}, bytes, last};
        sparse_mailbox_add(mailbox, &letter->address);
    }
    return letter;
}

void sparse_letter_free(struct sparse_mailbox *mailbox, struct sparse_letter *letter)
{
    sparse_mailbox_remove(mailbox, &letter->address);
    free(letter);
}

void sparse_letters_free(struct sparse_mailbox *mailbox)
{
    for (int place = 0; place < SPARSE_WINDOW; place++)
        for (struct sparse_address *letter; (letter = mailbox->first[place]); free(letter))
            mailbox->first[place] = letter->next;
}
