services:
  storefront:
    image: bookshop/storefront:2.4
    ports: ["8080:80"]
    depends_on:
      - catalogue
      - checkout
  checkout:
    image: bookshop/checkout:1.10
    depends_on:
      - catalogue
      - orders-db
  orders-db:
    image: postgres:16
  books-db:
    image: postgres:16
  catalogue:
    image: bookshop/catalogue:3.1
    depends_on:
      - books-db
