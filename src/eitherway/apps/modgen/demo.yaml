name: library
entities:
  member:
    name: string required
    email: string(120) unique
  book:
    title: text required
  loan:
    book: book required
    member: member required
    due: date required
